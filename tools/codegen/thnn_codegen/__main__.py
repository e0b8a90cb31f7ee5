import sys

from thnn_codegen.cli import main

sys.exit(main())
