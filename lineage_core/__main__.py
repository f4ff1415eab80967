"""`python -m lineage_core` is the `lineage` command."""

from lineage_core.cli import main

if __name__ == "__main__":
    main()
