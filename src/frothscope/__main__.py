from frothscope.cli import main

raise SystemExit(main())
