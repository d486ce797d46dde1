"""`biomedqa push`."""

import argparse

from ..hub.export import push


def run(args: argparse.Namespace) -> int:
    options = {"private": args.private, "revision": args.revision, "commit_message": args.message}
    print(push(args.checkpoint, args.repo_id, args.task, **options).commit_url)
    return 0
