<?xml version="1.0" encoding="UTF-8"?>
<!-- Reads five facts about each country or territory starting with A in the stand-in
     factbook. Each is found by its label, so a missing row shifts nothing. -->
<Wiccap Name="Factbook" Url="../examples/factbook/index.html">
  <Region Name="Countries">
    <Record Name="Country" Css="ul.countries li" Key="name">
      <Item Name="name" Css="a" Required="True"/>
      <Section Name="facts" Follow="a">
        <Item Name="capital" Label="Capital"/>
        <Item Name="region" Label="Region" Required="True"/>
        <Item Name="currency" Label="Currency"/>
        <Item Name="languages" Label="Languages"/>
        <Item Name="area" Label="Area" Required="True"/>
      </Section>
    </Record>
  </Region>
</Wiccap>
