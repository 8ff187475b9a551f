# The shipped recognizer for handwriting, which goes on from the one of reader.yaml. See docs/model-card.md.
# The shipped weights had 12,778 steps on one core of an AMD EPYC (Zen 5). A new run differs in two ways: their first
# fifth had only the sources' own outlines, and in their first half Kurrent had a share of 53 %, not 77 %.
method: reader
minutes: 96
columns: 14336
row_width: 2048
rate: 0.0007
weight_decay: 0.03
hands: never  # to go on from the shipped model for handwriting instead, say always
frozen: 4
least_count: 40
long_s_before: 1950
foreign: [arabic, armenian, bengali, cjk, cyrillic, devanagari, ethiopic, georgian, hangul, hebrew, hiragana, katakana, syriac, tamil, thai, tibetan]
shares:
  kurrent: 42
  kurrent-cells: 30
  kurrent-cells-thin: 5
  modern-hand: 15
  medieval: 8
sources:
  - licence: CC-BY-4.0
    name: >-
      Arch-W/iForal-Dataset, CIHAM-HTR/Fabliaux, CIHAM-HTR/Liber, DEEDS-Project/htr-dataset,
      FoNDUE-HTR/FONDUE-DE-MSS-18, FoNDUE-HTR/FONDUE-FR-MSS-18, FoNDUE-HTR/FONDUE-FR-MSS-19,
      FoNDUE-HTR/FONDUE-LA-MSS-MA, Front-Justice/htr-front-justice, Gallicorpora/HTR-MSS-15e-Siecle,
      HTR-United/CREMMA-AN-TestamentsDePoilus, HTR-United/CREMMA-MSS-17, HTR-United/CREMMA-MSS-18,
      HTR-United/CREMMA-MSS-19, HTR-United/CREMMA-MSS-20, HTR-United/CREMMA-Medieval-LAT, HTR-United/cremma-medieval,
      HTR-United/lectaurep-bronod, HTR-United/lectaurep-mariages-et-divorces, HTR-United/lectaurep-repertoires,
      HTR-United/timeuscorpus, HTRogene/italian, HTRogene/latin, HTRogene/occitan, HTRogene/spanish,
      HTRomance-Project/medieval-french, HTRomance-Project/medieval-italian, HTRomance-Project/medieval-latin,
      HTRomance-Project/middle-ages-in-spain, HTRomance-Project/modern-roman-languages,
      PSL-Chartes-HTR-Students/HN2021-Memorials_Jane_Lathrop_Stanford, PSL-Chartes-HTR-Students/TNAH-2021-DecameronFR,
      PSL-Chartes-HTR-Students/TNAH-2021-Projet-Correspondance-Berlioz, PonteIneptique/eDante,
      gabays/TranscriboQuest_Modern, parisbible/ground_truth
  - licence: CC-BY-SA-4.0
    name: >-
      HTR-School-Vienna/2025--medieval-czech, VTM-Registre-foncier-de-Verbier/VTM_registre_ACBagnes_R72,
      jschaefer738b/JosephHookerHTR
  - licence: Apache-2.0
    name: >-
      malamatenia/Eutyches
  - licence: none stated
    name: >-
      Transkribus/competitions, oriflamms/Dated-and-Datable-Manuscripts_resegmented, ubtue/Ground-Truth
  - licence: BSD-3-Clause
    name: >-
      Transkribus/TranskribusDU, liladude/TranskribusDU
