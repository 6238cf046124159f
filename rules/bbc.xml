<?xml version="1.0" encoding="UTF-8"?>
<!-- Reads the link, title and description of each article in the eight sections and
     subsections of the stand-in news site. Written in the long form of the WICCAP paper. -->
<Wiccap Name="BBC">
  <Mapping><Link Type="Static">../examples/bbc/index.html</Link></Mapping>
  <Section Name="World">
    <Mapping><Link Type="Dynamic"><Locator Type="ByPattern"><LocatorPattern>
      <BeginPattern><![CDATA[<TD CLASS="rootsection" BGCOLOR="#FFFFFF"><A HREF="]]></BeginPattern>
      <EndPattern><![CDATA[" CLASS="index">]]></EndPattern>
    </LocatorPattern></Locator></Link></Mapping>
    <Region Name="ArticleList">
      <Mapping><Locator Type="ByPattern"><LocatorPattern>
        <BeginPattern><![CDATA[<SPAN CLASS="sectiontitle">]]></BeginPattern>
        <EndPattern><![CDATA[<SCRIPT LANGUAGE=]]></EndPattern>
      </LocatorPattern></Locator></Mapping>
      <Record Name="Article" NumOfItem="3">
        <Mapping><Locator Type="ByPattern"><LocatorPattern>
          <BeginPattern><![CDATA[<DIV CLASS="]]></BeginPattern>
          <EndPattern/>
        </LocatorPattern></Locator></Mapping>
        <Item Type="Link" TagFilter="Off">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<a href="]]></BeginPattern>
            <EndPattern><![CDATA[">]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Title">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<B class="h***]]></BeginPattern>
            <EndPattern><![CDATA[</B>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Description">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[</A>]]></BeginPattern>
            <EndPattern><![CDATA[<BR>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
      </Record>
    </Region>
    <Section Name="Asia-Pacific">
      <Mapping><Link Type="Dynamic"><Locator Type="ByPattern"><LocatorPattern>
        <BeginPattern><![CDATA[<TD CLASS="subsection" BGCOLOR="#EEEEEE"><A HREF="]]></BeginPattern>
        <EndPattern><![CDATA[" CLASS="index">]]></EndPattern>
      </LocatorPattern></Locator></Link></Mapping>
      <Region Name="ArticleList">
        <Mapping><Locator Type="ByPattern"><LocatorPattern>
          <BeginPattern><![CDATA[<SPAN CLASS="sectiontitle">]]></BeginPattern>
          <EndPattern><![CDATA[<SCRIPT LANGUAGE=]]></EndPattern>
        </LocatorPattern></Locator></Mapping>
        <Record Name="Article" NumOfItem="3">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<DIV CLASS="]]></BeginPattern>
            <EndPattern/>
          </LocatorPattern></Locator></Mapping>
          <Item Type="Link" TagFilter="Off">
            <Mapping><Locator Type="ByPattern"><LocatorPattern>
              <BeginPattern><![CDATA[<a href="]]></BeginPattern>
              <EndPattern><![CDATA[">]]></EndPattern>
            </LocatorPattern></Locator></Mapping>
          </Item>
          <Item Type="Title">
            <Mapping><Locator Type="ByPattern"><LocatorPattern>
              <BeginPattern><![CDATA[<B class="h***]]></BeginPattern>
              <EndPattern><![CDATA[</B>]]></EndPattern>
            </LocatorPattern></Locator></Mapping>
          </Item>
          <Item Type="Description">
            <Mapping><Locator Type="ByPattern"><LocatorPattern>
              <BeginPattern><![CDATA[</A>]]></BeginPattern>
              <EndPattern><![CDATA[<BR>]]></EndPattern>
            </LocatorPattern></Locator></Mapping>
          </Item>
        </Record>
      </Region>
    </Section>
    <Section Name="Americas">
      <Mapping><Link Type="Dynamic"><Locator Type="ByPattern"><LocatorPattern>
        <BeginPattern Repeat="2"><![CDATA[<TD CLASS="subsection" BGCOLOR="#EEEEEE"><A HREF="]]></BeginPattern>
        <EndPattern><![CDATA[" CLASS="index">]]></EndPattern>
      </LocatorPattern></Locator></Link></Mapping>
      <Region Name="ArticleList">
        <Mapping><Locator Type="ByPattern"><LocatorPattern>
          <BeginPattern><![CDATA[<SPAN CLASS="sectiontitle">]]></BeginPattern>
          <EndPattern><![CDATA[<SCRIPT LANGUAGE=]]></EndPattern>
        </LocatorPattern></Locator></Mapping>
        <Record Name="Article" NumOfItem="3">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<DIV CLASS="]]></BeginPattern>
            <EndPattern/>
          </LocatorPattern></Locator></Mapping>
          <Item Type="Link" TagFilter="Off">
            <Mapping><Locator Type="ByPattern"><LocatorPattern>
              <BeginPattern><![CDATA[<a href="]]></BeginPattern>
              <EndPattern><![CDATA[">]]></EndPattern>
            </LocatorPattern></Locator></Mapping>
          </Item>
          <Item Type="Title">
            <Mapping><Locator Type="ByPattern"><LocatorPattern>
              <BeginPattern><![CDATA[<B class="h***]]></BeginPattern>
              <EndPattern><![CDATA[</B>]]></EndPattern>
            </LocatorPattern></Locator></Mapping>
          </Item>
          <Item Type="Description">
            <Mapping><Locator Type="ByPattern"><LocatorPattern>
              <BeginPattern><![CDATA[</A>]]></BeginPattern>
              <EndPattern><![CDATA[<BR>]]></EndPattern>
            </LocatorPattern></Locator></Mapping>
          </Item>
        </Record>
      </Region>
    </Section>
  </Section>
  <Section Name="Business">
    <Mapping><Link Type="Dynamic"><Locator Type="ByPattern"><LocatorPattern>
      <BeginPattern Repeat="2"><![CDATA[<TD CLASS="rootsection" BGCOLOR="#FFFFFF"><A HREF="]]></BeginPattern>
      <EndPattern><![CDATA[" CLASS="index">]]></EndPattern>
    </LocatorPattern></Locator></Link></Mapping>
    <Region Name="ArticleList">
      <Mapping><Locator Type="ByPattern"><LocatorPattern>
        <BeginPattern><![CDATA[<SPAN CLASS="sectiontitle">]]></BeginPattern>
        <EndPattern><![CDATA[<SCRIPT LANGUAGE=]]></EndPattern>
      </LocatorPattern></Locator></Mapping>
      <Record Name="Article" NumOfItem="3">
        <Mapping><Locator Type="ByPattern"><LocatorPattern>
          <BeginPattern><![CDATA[<DIV CLASS="]]></BeginPattern>
          <EndPattern/>
        </LocatorPattern></Locator></Mapping>
        <Item Type="Link" TagFilter="Off">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<a href="]]></BeginPattern>
            <EndPattern><![CDATA[">]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Title">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<B class="h***]]></BeginPattern>
            <EndPattern><![CDATA[</B>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Description">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[</A>]]></BeginPattern>
            <EndPattern><![CDATA[<BR>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
      </Record>
    </Region>
  </Section>
  <Section Name="Science">
    <Mapping><Link Type="Dynamic"><Locator Type="ByPattern"><LocatorPattern>
      <BeginPattern Repeat="3"><![CDATA[<TD CLASS="rootsection" BGCOLOR="#FFFFFF"><A HREF="]]></BeginPattern>
      <EndPattern><![CDATA[" CLASS="index">]]></EndPattern>
    </LocatorPattern></Locator></Link></Mapping>
    <Region Name="ArticleList">
      <Mapping><Locator Type="ByPattern"><LocatorPattern>
        <BeginPattern><![CDATA[<SPAN CLASS="sectiontitle">]]></BeginPattern>
        <EndPattern><![CDATA[<SCRIPT LANGUAGE=]]></EndPattern>
      </LocatorPattern></Locator></Mapping>
      <Record Name="Article" NumOfItem="3">
        <Mapping><Locator Type="ByPattern"><LocatorPattern>
          <BeginPattern><![CDATA[<DIV CLASS="]]></BeginPattern>
          <EndPattern/>
        </LocatorPattern></Locator></Mapping>
        <Item Type="Link" TagFilter="Off">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<a href="]]></BeginPattern>
            <EndPattern><![CDATA[">]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Title">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<B class="h***]]></BeginPattern>
            <EndPattern><![CDATA[</B>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Description">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[</A>]]></BeginPattern>
            <EndPattern><![CDATA[<BR>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
      </Record>
    </Region>
  </Section>
  <Section Name="Health">
    <Mapping><Link Type="Dynamic"><Locator Type="ByPattern"><LocatorPattern>
      <BeginPattern Repeat="4"><![CDATA[<TD CLASS="rootsection" BGCOLOR="#FFFFFF"><A HREF="]]></BeginPattern>
      <EndPattern><![CDATA[" CLASS="index">]]></EndPattern>
    </LocatorPattern></Locator></Link></Mapping>
    <Region Name="ArticleList">
      <Mapping><Locator Type="ByPattern"><LocatorPattern>
        <BeginPattern><![CDATA[<SPAN CLASS="sectiontitle">]]></BeginPattern>
        <EndPattern><![CDATA[<SCRIPT LANGUAGE=]]></EndPattern>
      </LocatorPattern></Locator></Mapping>
      <Record Name="Article" NumOfItem="3">
        <Mapping><Locator Type="ByPattern"><LocatorPattern>
          <BeginPattern><![CDATA[<DIV CLASS="]]></BeginPattern>
          <EndPattern/>
        </LocatorPattern></Locator></Mapping>
        <Item Type="Link" TagFilter="Off">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<a href="]]></BeginPattern>
            <EndPattern><![CDATA[">]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Title">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<B class="h***]]></BeginPattern>
            <EndPattern><![CDATA[</B>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Description">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[</A>]]></BeginPattern>
            <EndPattern><![CDATA[<BR>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
      </Record>
    </Region>
  </Section>
  <Section Name="Sport">
    <Mapping><Link Type="Dynamic"><Locator Type="ByPattern"><LocatorPattern>
      <BeginPattern Repeat="5"><![CDATA[<TD CLASS="rootsection" BGCOLOR="#FFFFFF"><A HREF="]]></BeginPattern>
      <EndPattern><![CDATA[" CLASS="index">]]></EndPattern>
    </LocatorPattern></Locator></Link></Mapping>
    <Region Name="ArticleList">
      <Mapping><Locator Type="ByPattern"><LocatorPattern>
        <BeginPattern><![CDATA[<SPAN CLASS="sectiontitle">]]></BeginPattern>
        <EndPattern><![CDATA[<SCRIPT LANGUAGE=]]></EndPattern>
      </LocatorPattern></Locator></Mapping>
      <Record Name="Article" NumOfItem="3">
        <Mapping><Locator Type="ByPattern"><LocatorPattern>
          <BeginPattern><![CDATA[<DIV CLASS="]]></BeginPattern>
          <EndPattern/>
        </LocatorPattern></Locator></Mapping>
        <Item Type="Link" TagFilter="Off">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<a href="]]></BeginPattern>
            <EndPattern><![CDATA[">]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Title">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<B class="h***]]></BeginPattern>
            <EndPattern><![CDATA[</B>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Description">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[</A>]]></BeginPattern>
            <EndPattern><![CDATA[<BR>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
      </Record>
    </Region>
  </Section>
  <Section Name="Entertainment">
    <Mapping><Link Type="Dynamic"><Locator Type="ByPattern"><LocatorPattern>
      <BeginPattern Repeat="6"><![CDATA[<TD CLASS="rootsection" BGCOLOR="#FFFFFF"><A HREF="]]></BeginPattern>
      <EndPattern><![CDATA[" CLASS="index">]]></EndPattern>
    </LocatorPattern></Locator></Link></Mapping>
    <Region Name="ArticleList">
      <Mapping><Locator Type="ByPattern"><LocatorPattern>
        <BeginPattern><![CDATA[<SPAN CLASS="sectiontitle">]]></BeginPattern>
        <EndPattern><![CDATA[<SCRIPT LANGUAGE=]]></EndPattern>
      </LocatorPattern></Locator></Mapping>
      <Record Name="Article" NumOfItem="3">
        <Mapping><Locator Type="ByPattern"><LocatorPattern>
          <BeginPattern><![CDATA[<DIV CLASS="]]></BeginPattern>
          <EndPattern/>
        </LocatorPattern></Locator></Mapping>
        <Item Type="Link" TagFilter="Off">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<a href="]]></BeginPattern>
            <EndPattern><![CDATA[">]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Title">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[<B class="h***]]></BeginPattern>
            <EndPattern><![CDATA[</B>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
        <Item Type="Description">
          <Mapping><Locator Type="ByPattern"><LocatorPattern>
            <BeginPattern><![CDATA[</A>]]></BeginPattern>
            <EndPattern><![CDATA[<BR>]]></EndPattern>
          </LocatorPattern></Locator></Mapping>
        </Item>
      </Record>
    </Region>
  </Section>
</Wiccap>
