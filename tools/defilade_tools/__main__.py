from defilade_tools.cli import main

main()
