"""Arguments of `biomedqa push`."""

import argparse

from .export import add_checkpoint


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_checkpoint(parser)
    parser.add_argument("repo_id", metavar="REPO_ID", help="owner/name on the hub")
    visibility = parser.add_mutually_exclusive_group()
    visibility.add_argument(
        "--public", dest="private", action="store_const", const=False, help="make a new repository public"
    )
    visibility.add_argument(
        "--private", action="store_const", const=True, help="the default; given outright, it also refuses a public one"
    )
    parser.add_argument("--revision", metavar="BRANCH", help="the branch to commit to (default: main)")
    parser.add_argument("-m", "--message", help="the commit message")
    parser.epilog = "Log in first with `hf auth login`, or set HF_TOKEN."


def run(args: argparse.Namespace) -> int:
    from ..hub.export import push

    options = {"private": args.private, "revision": args.revision, "commit_message": args.message}
    print(push(args.checkpoint, args.repo_id, args.task, **options).commit_url)
    return 0
