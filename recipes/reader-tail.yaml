# The second run of the shipped recognizer, which goes on from the one of reader.yaml. See docs/model-card.md.
method: reader
minutes: 150
columns: 14336
row_width: 2048
rate: 0.0008
weight_decay: 0.03
hands: never
frozen: 12  # the layers whose features the classifiers, the router and the model for italics were fitted to
least_count: 1000000  # the alphabet stays
long_s_before: 1790
foreign: [arabic, armenian, bengali, cjk, cyrillic, devanagari, ethiopic, georgian, hangul, hebrew, hiragana, katakana, syriac, tamil, thai, tibetan]
shares:
  medieval: 27
  modern-hand: 13
  typescript: 7
  blackletter: 9
  roman: 10
  other-print: 0.05
  cyrillic: 0.7
  linesets: 8
  newspapers: 7
  synthetic: 12
  books: 6
