<Wiccap Name="Shop" Url="http://shop.test/list?page=1">
  <Param Name="currency" Default="GBP"/>
  <Login Url="/signin">
    <Form><Input Name="user">buyer</Input><Input Name="password">{env:SHOP_PASSWORD}</Input></Form>
  </Login>
  <Item Name="heading" Css="h1"/>
  <Region Name="Teas" Next="a.next">
    <!-- A tea is known by its name. -->
    <Record Name="Tea" Css="li.tea" Key="name">
      <Item Name="name" Css="a" Required="True"/>
      <Item Name="price" Css=".price" As="Decimal"/>
      <Section Name="details">
        <Mapping>
          <Link Type="Dynamic">
            <Locator Type="ByPath" Css="a" Attr="href"/>
            <Header Name="X-Key">{env:SHOP_KEY}</Header>
            <Header Name="X-Currency">{currency}</Header>
          </Link>
        </Mapping>
        <Item Name="weight" Label="Weight"/>
        <Item Name="tags" Css=".tag" Multiple="True"/>
      </Section>
    </Record>
  </Region>
</Wiccap>
