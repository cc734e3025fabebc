from lbs.cli.main import main

main()
