<?xml version="1.0" encoding="UTF-8"?>
<!-- Reads the link, title, author and price of the top five books in each of the ten
     categories of the stand-in bookshop. -->
<Wiccap Name="Bookshop" Url="../examples/bookshop/index.html">
  <Region Name="Categories">
    <Record Name="Category" Css="ul.categories li" Key="name">
      <Item Name="name" Css="a" Required="True"/>
      <Region Name="Books" Follow="a">
        <Record Name="Book" Css="li.book" Key="link">
          <Item Name="link" Type="Link" Css=".title a" Required="True"/>
          <Item Name="title" Css=".title" Required="True"/>
          <Item Name="author" Css=".author"/>
          <Item Name="price" Css=".price"/>
        </Record>
      </Region>
    </Record>
  </Region>
</Wiccap>
