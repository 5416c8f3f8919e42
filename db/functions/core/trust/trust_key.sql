create or replace function kernel.trust_key(folder text)
returns text
language plpgsql immutable
as $$
begin
  if not kernel.is_plain_path(folder) then
    raise '% is not the real path of a folder', coalesce(to_json(folder)::text, 'null')
      using errcode = 'KJU01', hint = 'give an absolute path with no "." or ".." in it, as `pwd -P` prints';
  end if;
  return coalesce(nullif(rtrim(folder, '/'), ''), '/');
end $$;

comment on function kernel.trust_key is 'A folder''s path as its answer is kept under, with no closing slash.';
