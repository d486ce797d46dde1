"""What each command does with its arguments, which `biomedqa_cli` parses."""
