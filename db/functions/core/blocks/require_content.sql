create or replace function kernel.require_content(content text)
returns text
language plpgsql immutable
as $$
begin
  if content is null then
    raise 'a block''s content cannot be null' using errcode = 'KJ402', hint = 'pass a string, even an empty one';
  elsif octet_length(content) > 16 * 1024 * 1024 then
    raise 'a block holds at most 16 MiB, and this one is % bytes', octet_length(content)
      using errcode = 'KJ403', hint = 'split it, or store it with `kj cas put`';
  end if;
  return content;
end $$;

comment on function kernel.require_content is 'Return text that a block can hold.';
