from curvefit.cli import main

main(prog_name="curvefit")
