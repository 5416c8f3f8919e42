create or replace function kernel.store_body(content text)
returns bigint
language plpgsql
as $$
declare
  stored bigint;
begin
  if content is null then
    raise 'a block''s content cannot be null' using errcode = 'KJ402', hint = 'pass a string, even an empty one';
  elsif octet_length(content) > 16 * 1024 * 1024 then
    raise 'a block holds at most 16 MiB, and this one is % bytes', octet_length(content)
      using errcode = 'KJ403', hint = 'split it, or keep it in a file and give the path';
  elsif content <> '' then
    insert into kernel.body (content) values (store_body.content) returning id into stored;
  end if;
  return stored;
end $$;

comment on function kernel.store_body is 'Store a block''s text within the size limit. Empty text needs no row.';
