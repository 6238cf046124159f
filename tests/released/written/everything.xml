<!-- Each kind of element and locator, since a journal knows its rule by a digest of them all. -->
<Wiccap Name="Everything" Url="http://shop.test/everything" Version="1" Hosts="images.test" Description="All of the format">
  <Param Name="q" Default="tea" Description="What to search for"/>
  <Section Name="Page" Group="plain">
    <Item Name="title" XPath=".//h1" Required="True"/>
    <Item Name="markup" Css="#intro" TagFilter="Off"/>
    <Item Name="between" Begin="Code:" End="&lt;" Case="Sensitive"/>
    <Item Name="second"><Mapping><Locator Type="ByPattern"><LocatorPattern>
      <BeginPattern Repeat="2"><![CDATA[<b class="h***]]></BeginPattern><EndPattern><![CDATA[</b>]]></EndPattern>
    </LocatorPattern></Locator></Mapping></Item>
    <Item Name="stock" Regex="(\d+) in stock" As="Integer"/>
    <Item Name="sku" Json="sku"/>
    <Item Name="price" As="Price" Locale="de-DE"><Mapping><Locator Type="FirstOf">
      <Locator Type="ByPath" Css=".sale"/><Locator Type="ByLabel" Label="Preis"/>
    </Locator></Mapping></Item>
    <Item Name="picked" Css="time" As="Date" Format="%d/%m/%Y"/>
    <Item Name="organic" Css=".organic" As="Boolean"/>
    <Item Name="note" Css=".note" Optional="True" Default="none"/>
    <Item Type="Image" Css="img"/>
    <Item Type="Link" Css="#intro a"/>
    <Region Name="Terms" Css="dl" NoResults=".empty">
      <Record Name="Term" Css="dt" Siblings="True" NumOfItem="2" Key="term">
        <Item Name="term" Css="dt"/><Item Name="meanings" Css="dd" Multiple="True"/>
      </Record>
    </Region>
    <Record Name="Branch" Css="ul.tree > li" Repetitive="True">
      <Item Name="name" Css="span"/>
      <Record Name="Twig" Css="li" Repetitive="True" Like="Branch" MaxDepth="2" Optional="True"/>
    </Record>
  </Section>
  <Section Name="Elsewhere">
    <Region Name="Found" MaxPages="3">
      <Mapping><Link Type="Form"><Form Css="form" Click="button">
        <Input Name="q">{q}</Input><Input Name="kind" Each="True"><Value>green</Value><Value>black</Value></Input>
      </Form></Link></Mapping>
      <Next Start="10" Step="10"><Link Type="Static">/search?from={page}</Link></Next>
      <Record Name="Hit" Css="li">
        <Item Name="kind" Input="kind"/>
        <Item Name="text" Follow="a" Css="p"/>
        <Item Name="stock"><Mapping>
          <Link Type="Dynamic" Template="/stock/{value}"><Locator Type="ByPath" Attr="id"/><Body>{"all": true}</Body></Link>
          <Locator Type="ByJson" Json="count"/>
        </Mapping></Item>
      </Record>
    </Region>
    <Region Name="Offers">
      <Mapping><Link Type="Static" Render="True" WaitFor=".offer">/offers
        <Click Css="#accept"/><LoadMore Css="button.more" MaxTimes="2"/><Scroll/>
      </Link></Mapping>
      <Record Name="Offer" Css=".offer"><Item Name="title"/></Record>
    </Region>
  </Section>
</Wiccap>
