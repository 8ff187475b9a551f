# The shipped recognizer for handwriting, which goes on from the one of reader.yaml. See docs/model-card.md.
# The shipped weights differ from a new run's. They had 96 minutes on one core of an AMD EPYC (Zen 5) with transcribed
# lines alone, and then 110 with these shares on two cores, each training a copy that was merged every four steps.
method: reader
minutes: 316
columns: 14336
row_width: 2048
rate: 0.0009
weight_decay: 0.03
hands: never  # to go on from the shipped model for handwriting instead, say always
frozen: 4
least_count: 40
long_s_before: 1950
foreign: [arabic, armenian, bengali, cjk, cyrillic, devanagari, ethiopic, georgian, hangul, hebrew, hiragana, katakana, syriac, tamil, thai, tibetan]
shares:
  kurrent: 36
  kurrent-cells: 25
  kurrent-cells-thin: 4
  modern-hand: 17
  medieval: 5
  synthetic-kurrent: 7
  synthetic-english: 3
  model-labelled: 3
sources:
  - licence: CC-BY-4.0
    name: >-
      Arch-W/iForal-Dataset, CIHAM-HTR/Fabliaux, CIHAM-HTR/Liber, COST-ELTeC/ELTeC-eng, DEEDS-Project/htr-dataset,
      FoNDUE-HTR/FONDUE-DE-MSS-18, FoNDUE-HTR/FONDUE-FR-MSS-18, FoNDUE-HTR/FONDUE-FR-MSS-19,
      FoNDUE-HTR/FONDUE-LA-MSS-MA, Front-Justice/htr-front-justice, gabays/TranscriboQuest_Modern,
      Gallicorpora/HTR-MSS-15e-Siecle, HTR-School-Vienna/2025--late-medieval-latin,
      HTR-United/CREMMA-AN-TestamentsDePoilus, HTR-United/cremma-medieval, HTR-United/CREMMA-Medieval-LAT,
      HTR-United/CREMMA-MSS-17, HTR-United/CREMMA-MSS-18, HTR-United/CREMMA-MSS-19, HTR-United/CREMMA-MSS-20,
      HTR-United/lectaurep-bronod, HTR-United/lectaurep-mariages-et-divorces, HTR-United/lectaurep-repertoires,
      HTR-United/timeuscorpus, HTRogene/italian, HTRogene/latin, HTRogene/occitan, HTRogene/spanish,
      HTRomance-Project/medieval-french, HTRomance-Project/medieval-italian, HTRomance-Project/medieval-latin,
      HTRomance-Project/middle-ages-in-spain, HTRomance-Project/modern-roman-languages, OCR-D/OCR-D-GT-VD-SBB,
      parisbible/ground_truth, PonteIneptique/eDante, PSL-Chartes-HTR-Students/HN2021-ChateauChavigny,
      PSL-Chartes-HTR-Students/HN2021-Memorials_Jane_Lathrop_Stanford, PSL-Chartes-HTR-Students/TNAH-2021-DecameronFR,
      PSL-Chartes-HTR-Students/TNAH-2021-Projet-Correspondance-Berlioz, seenet-medieval/caedmonshymn
  - licence: CC-BY-SA-4.0
    name: >-
      HTR-School-Vienna/2025--medieval-czech, jschaefer738b/JosephHookerHTR, Octa-jean/Napoleonic_Land_Registry,
      VTM-Registre-foncier-de-Verbier/VTM_registre_ACBagnes_R72
  - licence: Apache-2.0
    name: >-
      malamatenia/Eutyches, raopr/SpanishNotaryCollection
  - licence: none stated
    name: >-
      chartes/adeel, deutschestextarchiv/gt_structure_dtaText, ideasrule/latin_documents,
      nationalarchives/ds-frontend-content-palaeography, oriflamms/Dated-and-Datable-Manuscripts_resegmented,
      Transkribus/competitions, ubtue/Ground-Truth
  - licence: BSD-3-Clause
    name: >-
      Transkribus/TranskribusDU, liladude/TranskribusDU
  - licence: CC0-1.0
    name: >-
      Text-Creation-Partnership/Evans-TCP
  - licence: OFL-1.1 or Apache-2.0
    name: >-
      The handwriting fonts of Fontsource that recipes/synthesize_hands.py draws with
  - licence: free to use, copy and change
    name: >-
      The font GL-GermanCursive by Gutenberg Labo
