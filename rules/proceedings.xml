<?xml version="1.0" encoding="UTF-8"?>
<!-- Reads the authors, title, pages and link of each paper from 1991 to 1999 in the
     stand-in conference proceedings. -->
<Wiccap Name="Proceedings" Url="../examples/proceedings/index.html">
  <Region Name="Years">
    <Record Name="Year" Css="ul.years li" Key="year">
      <Item Name="year" Css="a" Regex="\d{4}" Required="True"/>
      <Region Name="Papers" Follow="a">
        <Record Name="Paper" Css="li.paper" Key="title">
          <Item Name="authors" Css=".author" Multiple="True"/>
          <Item Name="title" Css=".title" Required="True"/>
          <Item Name="pages" Css=".pages" Regex="pp\. (.+)"/>
          <Item Name="link" Type="Link" Css="a.citation"/>
        </Record>
      </Region>
    </Record>
  </Region>
</Wiccap>
