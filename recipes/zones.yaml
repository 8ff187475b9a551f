# The shipped types of lines. FONTS holds DejaVu Serif, Nimbus Roman with its italic, P052 and URW Bookman.
#   histclf synthesize layouts -o DRAWN --font FONTS --count 240 --height 24 --wear 0.4
#   histclf train layout TRAIN DRAWN --recipe recipes/zones.yaml -o MODEL
# The shipped model saw 1,530 of TRAIN's typed pages, about seven to a document, and not all as here,
# so this gives a similar model but not the same one.
method: zones
steps: 80
scans: 3000
sources:
  - {name: github.com/16thExegesisDH/HTR_Paul_corpus, licence: CC-BY-4.0}
  - {name: github.com/CIHAM-HTR/Fabliaux, licence: CC-BY-4.0}
  - {name: github.com/CIHAM-HTR/Liber, licence: CC-BY-4.0}
  - {name: github.com/Cossackry/CossackOCR, licence: CC-BY-4.0}
  - {name: github.com/DEEDS-Project/htr-dataset, licence: CC-BY-4.0}
  - {name: github.com/DesenrollandoElCordel/Moreno-OCR-files, licence: CC-BY-SA-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-DE-MSS-18, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-ES-PRINT-19, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-FR-MSS-18, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-FR-MSS-19, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-IT-PRINT-20, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-LA-MSS-MA, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-MLT-PRINT-TEST, licence: CC-BY-4.0}
  - {name: github.com/Front-Justice/htr-front-justice, licence: CC-BY-4.0}
  - {name: github.com/gabays/TranscriboQuest_Modern, licence: CC-BY-4.0}
  - {name: github.com/Gallicorpora/HTR-imprime-16e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-imprime-17e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-imprime-18e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-imprime-gothique-16e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-incunable-15e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-MSS-15e-Siecle, licence: CC-BY-4.0}
  - {name: github.com/HTR-School-Vienna/2025--medieval-czech, licence: CC-BY-SA-4.0}
  - {name: github.com/HTR-United/cremma-16-17-print, licence: CC0-1.0}
  - {name: github.com/HTR-United/CREMMA-AN-TestamentsDePoilus, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/cremma-medieval, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/CREMMA-Medieval-LAT, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/CREMMA-MSS-17, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/CREMMA-MSS-18, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/CREMMA-MSS-19, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/CREMMA-MSS-20, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/lectaurep-bronod, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/tapuscorpus, licence: CC-BY-4.0}
  - {name: github.com/HTRogene/italian, licence: CC-BY-4.0}
  - {name: github.com/HTRogene/latin, licence: CC-BY-4.0}
  - {name: github.com/HTRogene/occitan, licence: CC-BY-4.0}
  - {name: github.com/HTRogene/spanish, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/medieval-french, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/medieval-italian, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/medieval-latin, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/middle-ages-in-spain, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/modern-roman-languages, licence: CC-BY-4.0}
  - {name: github.com/LaurieHoeben/Verard-corpus, licence: etalab-2.0}
  - {name: github.com/Lithos-Elaia/Oneirocriticon-Latinum, licence: CC-BY-4.0}
  - {name: github.com/malamatenia/Eutyches, licence: Apache-2.0}
  - {name: github.com/mary-lev/historical-ocr-analysis, licence: MIT}
  - {name: github.com/nicolas-werner/master-thesis, licence: CC-BY-SA-4.0}
  - {name: github.com/NicolasChampeaux/DLA_FR-LA_16-17, licence: CC-BY-4.0}
  - {name: github.com/OCR-D/gt_structure_text, licence: CC-BY-SA-4.0}
  - {name: github.com/OCR-D/OCR-D-GT-VD-SBB, licence: CC-BY-4.0}
  - {name: github.com/PonteIneptique/eDante, licence: CC-BY-4.0}
  - {name: github.com/PSL-Chartes-HTR-Students/HN2021-OCR-Poesie-Corse, licence: CC-BY-4.0}
  - {name: github.com/PSL-Chartes-HTR-Students/TNAH-2021-DecameronFR, licence: CC-BY-4.0}
  - {name: github.com/SETAFDH/HTR-SETAF-LesFaictzJCH, licence: CC-BY-4.0}
  - {name: github.com/SETAFDH/SETAF-autres-gothique, licence: CC-BY-4.0}
  - {name: github.com/tboenig/16_frak_simple, licence: CC-BY-SA-4.0}
  - {name: github.com/tboenig/gt-guideline-examples, licence: CC-BY-SA-4.0}
