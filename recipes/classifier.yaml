# The shipped classifier's exemplars, weights and calibration. docs/model-card.md gives the commands around it.
method: patches
exemplars: new
tasks: [medium, script, font, place, writing]
eras: {handwritten: 1600}
pages: 3
copies: 1
split_by: source
# Above what is promised, because the sources left out resemble the others more than a new library may.
coverage: 0.92
coverages: {handwritten: 0.94}
sources:
  - {name: "Pages drawn with the DejaVu fonts", licence: Bitstream-Vera}
