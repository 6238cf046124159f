<?xml version="1.0" encoding="UTF-8"?>
<!-- Goes from the module index of Python's documentation to each module's page, and reads the
     signatures of the functions on that page. To serve Debian's python3.11-doc for it:
     python -m http.server -b 127.0.0.1 -d /usr/share/doc/python3.11/html -->
<Wiccap Name="PythonDocs" Url="{base}py-modindex.html">
  <Param Name="base" Default="http://127.0.0.1:8000/"/>
  <Region Name="Modules">
    <Record Name="Module" Css="table.modindextable tr:has(a)" Key="name">
      <Item Name="name" Css="a code" Required="True"/>
      <Item Name="url" Type="Link" Css="a" Required="True"/>
      <Item Name="synopsis" Css="td:last-child em"/>
      <Section Name="page" Follow="a">
        <Item Name="title" Css="div.body h1" Regex="^[^¶]+" Required="True"/>
        <Item Name="functions" Css="dl.py.function > dt" Regex="^[^¶]+" Multiple="True"/>
      </Section>
    </Record>
  </Region>
</Wiccap>
