from tabwright.cli import main

main()
