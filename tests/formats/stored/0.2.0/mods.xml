<?xml version='1.0' encoding='UTF-8'?>
<mods:mods xmlns:mods="http://www.loc.gov/mods/v3" version="3.7">
  <mods:originInfo>
    <mods:dateCreated point="start" encoding="w3cdtf" qualifier="inferred">1605</mods:dateCreated>
    <mods:dateCreated point="end" encoding="w3cdtf" qualifier="inferred">1680</mods:dateCreated>
  </mods:originInfo>
  <mods:note type="medium" displayLabel="Estimated medium">printed</mods:note>
  <mods:extension>
    <histclf:estimates xmlns:histclf="urn:x-ocrd-histclf:estimates" pagesCovered="1" pagesExpected="1">
      <histclf:label task="medium" confidence="0.99">printed</histclf:label>
      <histclf:year>1640</histclf:year>
    </histclf:estimates>
  </mods:extension>
  <mods:recordInfo>
    <mods:recordOrigin>Machine estimates by ocrd_histclf 0.2.0 with the model patches 0123, from the page images. Not checked by a cataloguer.</mods:recordOrigin>
    <mods:recordInfoNote type="coverage">Based on 1 of 1 pages.</mods:recordInfoNote>
  </mods:recordInfo>
</mods:mods>
