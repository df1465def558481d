"""Where the bundle's window and commands start."""

import sys

if sys.argv[1:] == ["--template-sandbox"]:
    from bpe_explorer.compare import template_sandbox

    template_sandbox.main()
else:
    from bpe_explorer.__main__ import main

    sys.exit(main())
