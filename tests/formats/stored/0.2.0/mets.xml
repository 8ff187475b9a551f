<?xml version='1.0' encoding='UTF-8'?>
<mets:mets xmlns:mets="http://www.loc.gov/METS/" xmlns:mods="http://www.loc.gov/mods/v3" xmlns:xlink="http://www.w3.org/1999/xlink">
  <mets:dmdSec ID="CATALOGUE"><mets:mdWrap MDTYPE="MODS"><mets:xmlData><mods:mods>
    <mods:titleInfo><mods:title>Liber</mods:title></mods:titleInfo>
    <mods:originInfo eventType="production"><mods:dateCreated encoding="iso8601">1650</mods:dateCreated></mods:originInfo>
    <mods:recordInfo><mods:recordIdentifier>1</mods:recordIdentifier></mods:recordInfo>
  </mods:mods></mets:xmlData></mets:mdWrap></mets:dmdSec>
  <mets:dmdSec ID="DMD_HISTCLF" STATUS="machine estimate">
    <mets:mdWrap MDTYPE="MODS">
      <mets:xmlData>
        <mods:mods version="3.7">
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
          <mods:language>
            <mods:languageTerm type="code" authority="iso639-2b">lat</mods:languageTerm>
          </mods:language>
          <mods:recordInfo>
            <mods:recordOrigin>Machine estimates by ocrd_histclf 0.2.0 with the model patches 0123, from the page images. Not checked by a cataloguer.</mods:recordOrigin>
            <mods:recordInfoNote type="coverage">Based on 1 of 1 pages.</mods:recordInfoNote>
          </mods:recordInfo>
        </mods:mods>
      </mets:xmlData>
    </mets:mdWrap>
  </mets:dmdSec>
  <mets:fileSec><mets:fileGrp USE="CLASS">
    <mets:file ID="CLASS_1" MIMETYPE="application/vnd.prima.page+xml"><mets:FLocat LOCTYPE="OTHER" xlink:href="page.xml"/></mets:file>
    <mets:file ID="FULLDOWNLOAD_MODS_CLASS" MIMETYPE="application/mods+xml"><mets:FLocat LOCTYPE="OTHER" xlink:href="mods.xml"/></mets:file>
  </mets:fileGrp></mets:fileSec>
  <mets:structMap TYPE="LOGICAL"><mets:div ID="LOG" TYPE="monograph" DMDID="CATALOGUE DMD_HISTCLF"/></mets:structMap>
  <mets:structMap TYPE="PHYSICAL"><mets:div ID="PHYS" TYPE="physSequence">
    <mets:fptr FILEID="FULLDOWNLOAD_MODS_CLASS"/>
    <mets:div ID="p1" TYPE="page" ORDER="1"><mets:fptr FILEID="CLASS_1"/></mets:div>
  </mets:div></mets:structMap>
</mets:mets>
