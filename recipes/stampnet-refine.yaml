# The last part of the shipped stamp detector's training, on a CPU. See docs/model-card.md for the commands.
method: stampnet
steps: 2400
batch: 16
crop: 192
rate: 0.0005
invented: 3000
threshold: 0.55
sources:
  - name: Pages of Transkribus/competitions, ubtue/Ground-Truth, oriflamms, chartes/adeel and ideasrule/latin_documents
    licence: none stated
