<Wiccap Name="Shop">
  <Region Name="Products" Next="a.next">
    <Record Name="Product" Css="article.product" Key="url">
      <Item Name="url" Type="Link" Css="h3 a"/>
      <Section Name="details" Follow="h3 a">
        <Item Name="name" Css="h1" Required="True"/>
        <Item Name="brand" Css=".brand"/>
        <Item Name="price" Css=".price" As="Price"/>
        <Item Name="stock" Css=".stock"/>
        <Item Name="sku" Css=".specs .sku"/>
        <Item Name="description" Css=".description"/>
        <Item Name="image" Type="Image" Css=".gallery img"/>
        <Item Name="tags" Css="a.tag" Multiple="True"/>
      </Section>
    </Record>
  </Region>
</Wiccap>
