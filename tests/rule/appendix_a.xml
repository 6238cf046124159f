<!-- WiccapNewsBBC.xml -->
<?xml version="1.0" encoding="UTF-8"?>
  <Wiccap Name="BBC" Group="News"
    xmlns:xsi="http://www.w3.org/2000/10/XMLSchema-instance"
    xsi:noNamespaceSchemaLocation="WiccapNews.xsd">
    <Mapping><Link Type="Static">http://news.bbc.co.uk</Link></Mapping>
    <Section Name="World">
      <Mapping>
        <Link Type="Dynamic"><Locator Type="ByPattern">
          <LocatorPattern>
            <BeginPattern>
              <![CDATA[<TD CLASS="rootsection" BGCOLOR="#FFFFFF"><A HREF="]]>
            </BeginPattern>
            <EndPattern><![CDATA[" CLASS="index">]]></EndPattern>
          </LocatorPattern>
        </Locator></Link>
      </Mapping>
      <Region Name="ArticleList">
        <Mapping><Locator Type="ByPattern">
          <LocatorPattern>
            <BeginPattern><![CDATA[<SPAN CLASS="sectiontitle">]]></BeginPattern>
            <EndPattern><![CDATA[<SCRIPT LANGUAGE=]]></EndPattern>
          </LocatorPattern>
        </Locator></Mapping>
        <Record Name="Article" NumOfItem="3">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<DIV CLASS="]]></BeginPattern>
            <EndPattern/>
          </LocatorPattern></Locator></Mapping>
          <Item Type="Link" TagFilter="Off" Description="This is the link to the news">
            <Mapping><Locator Type="ByPattern"><LocatorPattern>
              <BeginPattern><![CDATA[<a href="]]></BeginPattern>
              <EndPattern><![CDATA[">]]></EndPattern>
            </LocatorPattern></Locator></Mapping>
          </Item>
          <Item Type="Title" Description="This is the title of the news">
            <Mapping><Locator Type="ByPattern"><LocatorPattern>
              <BeginPattern><![CDATA[<B class="h***]]></BeginPattern>
              <EndPattern><![CDATA[</B>]]></EndPattern>
            </LocatorPattern></Locator></Mapping>
          </Item>
          <Item Type="Description" Description="This is the description of the news">
            <Mapping><Locator Type="ByPattern"><LocatorPattern>
              <BeginPattern><![CDATA[</A>]]></BeginPattern>
              <EndPattern><![CDATA[<BR>]]></EndPattern>
            </LocatorPattern></Locator></Mapping>
          </Item>
        </Record>
      </Region>
      <Section Name="Asia-Pacific">
      </Section>
      <Section Name="Americas">
      </Section>
      <Section Name="Business">
      </Section>
    </Section>
      </Wiccap>
