import Link from "next/link";

export function Pager({ page, pageCount }) {
  return (
    <nav aria-label="Pagination">
      {page > 1 && <Link href={`?page=${page - 1}`}>Previous</Link>}
      <span>Page {page} of {pageCount}</span>
      {page < pageCount && <Link href={`?page=${page + 1}`}>Next</Link>}
    </nav>
  );
}
