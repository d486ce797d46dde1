"""accelerate launch scripts/train.py --recipe NAME [--setting value ...]"""

import sys

from biomedqa_cli.start import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
