# The shipped line detector. CORPUS is the training split after recipes/shrink_corpus.py.
#   histclf train segment CORPUS --recipe recipes/parsenet.yaml --device cuda -o MODEL
method: parsenet
minutes: 5.2
window: 512
batch: 16
pages_per_document: 24
collages: 0.12
groups: {medieval: 0.3, modern-hand: 0.22, blackletter: 0.19, roman: 0.18, typescript: 0.04, non-text: 0.07}
sources:
  - {name: github.com/16thExegesisDH/HTR_Paul_corpus, licence: CC-BY-4.0}
  - {name: github.com/Arch-W/iForal-Dataset, licence: CC-BY-4.0}
  - {name: github.com/CIHAM-HTR/Fabliaux, licence: CC-BY-4.0}
  - {name: github.com/CIHAM-HTR/Liber, licence: CC-BY-4.0}
  - {name: github.com/cisocrgroup/Resources, licence: Apache-2.0}
  - {name: github.com/DEEDS-Project/htr-dataset, licence: CC-BY-4.0}
  - {name: github.com/DesenrollandoElCordel/Moreno-OCR-files, licence: CC-BY-SA-4.0}
  - {name: github.com/FloChiff/ehri-dataset, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-DE-MSS-18, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-ES-PRINT-19, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-FR-MSS-18, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-FR-MSS-19, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-IT-PRINT-20, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-LA-MSS-MA, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-MLT-ART, licence: CC-BY-4.0}
  - {name: github.com/FoNDUE-HTR/FONDUE-MLT-PRINT-TEST, licence: CC-BY-4.0}
  - {name: github.com/Front-Justice/htr-front-justice, licence: CC-BY-4.0}
  - {name: github.com/Gallicorpora/HTR-imprime-16e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-imprime-17e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-imprime-18e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-imprime-gothique-16e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-incunable-15e-siecle, licence: CC0-1.0}
  - {name: github.com/Gallicorpora/HTR-MSS-15e-Siecle, licence: CC-BY-4.0}
  - {name: github.com/GITenberg/Early-Illustrated-Booksthe-15th-and-16th-Centuries_39845, licence: LicenseRef-PublicDomain-US}
  - {name: github.com/GITenberg/Early-Printed-Books_63237, licence: LicenseRef-PublicDomain-US}
  - {name: github.com/GITenberg/English-Embroidered-Bookbindings_17585, licence: LicenseRef-PublicDomain-US}
  - {name: github.com/HTR-School-Vienna/2025--early-modern-german, licence: CC-BY-SA-4.0}
  - {name: github.com/HTR-School-Vienna/2025--late-medieval-latin, licence: CC-BY-4.0}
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
  - {name: github.com/HTR-United/lectaurep-mariages-et-divorces, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/lectaurep-repertoires, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/tapuscorpus, licence: CC-BY-4.0}
  - {name: github.com/HTR-United/timeuscorpus, licence: CC-BY-4.0}
  - {name: github.com/HTRogene/italian, licence: CC-BY-4.0}
  - {name: github.com/HTRogene/latin, licence: CC-BY-4.0}
  - {name: github.com/HTRogene/occitan, licence: CC-BY-4.0}
  - {name: github.com/HTRogene/spanish, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/medieval-french, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/medieval-italian, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/medieval-latin, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/middle-ages-in-spain, licence: CC-BY-4.0}
  - {name: github.com/HTRomance-Project/modern-roman-languages, licence: CC-BY-4.0}
  - {name: github.com/jschaefer738b/JosephHookerHTR, licence: CC-BY-SA-4.0}
  - {name: github.com/judaicadh/legacyexhibits, licence: CC0-1.0}
  - {name: github.com/LaurieHoeben/Verard-corpus, licence: etalab-2.0}
  - {name: github.com/Lithos-Elaia/Oneirocriticon-Latinum, licence: CC-BY-4.0}
  - {name: github.com/malamatenia/Eutyches, licence: Apache-2.0}
  - {name: github.com/nicolas-werner/master-thesis, licence: CC-BY-SA-4.0}
  - {name: github.com/NicolasChampeaux/DLA_FR-LA_16-17, licence: CC-BY-4.0}
  - {name: github.com/OCR-D/gt-guidelines, licence: CC-BY-SA-4.0}
  - {name: github.com/OCR-D/gt_structure_text, licence: CC-BY-SA-4.0}
  - {name: github.com/OCR-D/OCR-D-GT-VD-SBB, licence: CC-BY-4.0}
  - {name: github.com/parisbible/ground_truth, licence: CC-BY-4.0}
  - {name: github.com/PonteIneptique/eDante, licence: CC-BY-4.0}
  - {name: github.com/PSL-Chartes-HTR-Students/HN2021-Boccace, licence: MIT}
  - {name: github.com/PSL-Chartes-HTR-Students/HN2021-ChateauChavigny, licence: CC-BY-4.0}
  - {name: github.com/PSL-Chartes-HTR-Students/HN2021-Memorials_Jane_Lathrop_Stanford, licence: CC-BY-4.0}
  - {name: github.com/PSL-Chartes-HTR-Students/TNAH-2021-DecameronFR, licence: CC-BY-4.0}
  - {name: github.com/PSL-Chartes-HTR-Students/TNAH-2021-Projet-Correspondance-Berlioz, licence: CC-BY-4.0}
  - {name: github.com/SETAFDH/HTR-SETAF-LesFaictzJCH, licence: CC-BY-4.0}
  - {name: github.com/SETAFDH/SETAF-autres-gothique, licence: CC-BY-4.0}
  - {name: github.com/tboenig/16_frak_simple, licence: CC-BY-SA-4.0}
  - {name: github.com/tboenig/gt-guideline-examples, licence: CC-BY-SA-4.0}
  - {name: github.com/ulb-sachsen-anhalt/digital-derivans, licence: MIT}
  - {name: github.com/VTM-Registre-foncier-de-Verbier/VTM_registre_ACBagnes_R72, licence: CC-BY-SA-4.0}
