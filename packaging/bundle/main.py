"""The window and the commands of the bundle start here. A bundle runs without an installed Python.

Chat templates are rendered in a process of their own, and a bundle has no Python to start for that. So
bpe_explorer/compare/templates.py starts this program again, with --template-sandbox. Each branch imports
only what it runs.
"""

import sys

if sys.argv[1:] == ["--template-sandbox"]:
    from bpe_explorer.compare import template_sandbox

    template_sandbox.main()
else:
    from bpe_explorer.__main__ import main

    sys.exit(main())
