"""Replaces the recorded protos and lists with the build's. Run by scripts/check-released."""

from support.processes import ROOT, run

from released import names, surface

if __name__ == "__main__":
    image = names.RECORDED / "protos.binpb"
    run("buf", "build", ROOT / "proto", "--exclude-source-info", "--output", image)
    for file, observe in surface.LISTS.items():
        names.write(names.RECORDED / file, observe())
