import sys

from biomedqa_cli.start import main

sys.exit(main())
