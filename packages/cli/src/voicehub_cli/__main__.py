"""`python -m voicehub_cli` is the `voicehub` command."""

from voicehub_cli import main

raise SystemExit(main())
