import Link from "next/link";

export const metadata = { title: "Hearth Supply" };

export default function Layout({ children }) {
  return (
    <html lang="en">
      <body>
        <header><Link href="/">Hearth Supply</Link></header>
        <main>{children}</main>
      </body>
    </html>
  );
}
