<Wiccap Name="Product">
  <Item Name="name" Css="h1" Required="True"/>
  <Item Name="brand" Css=".brand"/>
  <Item Name="price" Css=".price" As="Price"/>
  <Item Name="stock" Css=".stock"/>
  <Item Name="sku" Css=".specs .sku"/>
  <Item Name="description" Css=".description"/>
  <Item Name="image" Type="Image" Css=".gallery img"/>
  <Item Name="tags" Css="a.tag" Multiple="True"/>
</Wiccap>
