<?xml version='1.0' encoding='UTF-8'?>
<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
  <Metadata>
    <Creator>ocrd_histclf</Creator>
    <Created>2026-01-01T00:00:00</Created>
    <LastChange>2026-01-01T00:00:00</LastChange>
  </Metadata>
  <Page imageFilename="1.png" imageWidth="100" imageHeight="100" primaryLanguage="Latin">
    <ReadingOrder>
      <OrderedGroup id="reading_order">
        <RegionRefIndexed index="0" regionRef="r"/>
      </OrderedGroup>
    </ReadingOrder>
    <Labels externalModel="ocrd_histclf" externalId="language">
      <Label type="iso639-2b" value="lat"/>
    </Labels>
    <Labels externalModel="ocrd_histclf" externalId="evidence">
      <Label type="scores" value="{&quot;medium&quot;:{&quot;printed&quot;:0.99}}"/>
      <Label type="weight" value="0.5"/>
      <Label type="line_fonts" value="{}"/>
      <Label type="notes" value="{}"/>
    </Labels>
    <Labels externalModel="ocrd_histclf" externalId="classification" comments="Estimates by a machine">
      <Label type="medium" value="printed"/>
      <Label type="medium-candidates" value="printed:0.99, handwritten:0.01"/>
      <Label type="place-candidates" value="italy:0.60, france:0.40"/>
      <Label type="date" value="1640"/>
      <Label type="not-before" value="1605"/>
      <Label type="not-after" value="1680"/>
      <Label type="production" value="printed"/>
    </Labels>
    <TextRegion id="r" production="printed">
      <Coords points="10,10 90,10 90,30 10,30"/>
      <TextLine id="l" production="printed">
        <Coords points="10,10 90,10 90,30 10,30"/>
        <TextEquiv index="1">
          <Unicode>liber</Unicode>
        </TextEquiv>
      </TextLine>
      <TextEquiv index="1">
        <Unicode>liber</Unicode>
      </TextEquiv>
    </TextRegion>
  </Page>
</PcGts>
