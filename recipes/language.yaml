# The shipped language models. docs/model-card.md gives the command; gather_texts.py makes its data.
method: contextual
order: 7
ngrams: 6400000
words: 120000
list_words: 50000
pages: 3
sources:
  - name: The `train` documents of the project's corpus, transcribed by the projects that its sources.csv names (HTR-United, HTRomance, HTRogene, Gallicorpora, FoNDUE, OCR-D and others)
    licence: as each document states; none that is non-commercial or GPL
  - name: >-
      Among them ideasrule/latin_documents, Transkribus/competitions, ubtue/Ground-Truth and
      oriflamms/Dated-and-Datable-Manuscripts_resegmented
    licence: none stated
  - {name: jbaiter/archiscribe-corpus, licence: CC-BY-4.0}
  - {name: AjaxMultiCommentary/GT-commentaries-OCR, licence: CC-BY-4.0}
  - {name: e-ditiones/OCR17, licence: CC-BY-SA-4.0}
  - {name: chreul/19th-century-fraktur-OCR, licence: MIT}
  - {name: yingyangle/fraktur, licence: CC-BY-4.0}
  - {name: Word lists and sample texts of tesseract-ocr/langdata, licence: Apache-2.0}
  - {name: pstroe/bullinger-htr, licence: CC-BY-SA-4.0}
  - {name: deutschestextarchiv/gt_structure_dtaText, licence: none stated}
  - {name: deutschestextarchiv/DiBiLit-Korpus and nevenjovanovic/camena-neolatinlit, licence: CC-BY-SA-4.0}
  - name: EEBO, ECCO and Evans of the Text Creation Partnership, MiMoText/roman18 and ANRChapitres/2000romans19e20e
    licence: CC0-1.0
  - name: COST-ELTeC/ELTeC-eng, COST-ELTeC/ELTeC-spa, FreEM-corpora/FreEMnorm and SETAFDH/TEI-SETAF
    licence: CC-BY-4.0
  - {name: FreEM-corpora/FreEMmax_OA, licence: as each text states; none that is non-commercial}
  - {name: stdlib-js/datasets-sotu, licence: US government works}
