from mdlverify.cli import main

main()
