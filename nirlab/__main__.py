from nirlab.cli import main

raise SystemExit(main())
