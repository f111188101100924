from voicehub_cli import main

raise SystemExit(main())
