create or replace function kernel.require_content_type(content_type text)
returns text
language plpgsql immutable
as $$
begin
  if content_type is null or content_type !~ '^[A-Za-z0-9][\w.+-]{0,60}/[A-Za-z0-9][\w.+-]{0,120}$' then
    raise '% is not a content type', to_json(content_type)
      using errcode = 'KJ405', hint = 'write it like text/markdown or image/png';
  end if;
  return lower(content_type);
end $$;

comment on function kernel.require_content_type is 'Return a MIME type in lower case.';
