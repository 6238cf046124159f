<Wiccap Name="Shop">
  <Region Name="Products" Next="a.next">
    <Record Name="Product" Css="article.product" Key="url">
      <Item Name="title" Css="h3 a" Required="True"/>
      <Item Name="url" Type="Link" Css="h3 a"/>
      <Item Name="image" Type="Image" Css="img"/>
      <Item Name="brand" Css=".brand"/>
      <Item Name="price" Css=".price" As="Price"/>
    </Record>
  </Region>
</Wiccap>
