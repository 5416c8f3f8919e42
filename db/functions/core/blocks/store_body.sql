create or replace function kernel.store_body(content text)
returns bigint
language plpgsql
as $$
declare
  stored bigint;
begin
  if kernel.require_content(content) <> '' then
    insert into kernel.body (content) values (store_body.content) returning id into stored;
  end if;
  return stored;
end $$;

comment on function kernel.store_body is 'Store a block''s text. Empty text needs no row.';
