from frothscope.cli import start

raise SystemExit(start())
