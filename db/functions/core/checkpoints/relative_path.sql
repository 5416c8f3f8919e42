create or replace function kernel.relative_path(path text, folder text)
returns text
language sql stable security definer set search_path = ''
as $$
  select case when starts_with(path, rtrim(folder, '/') || '/') then substr(path, length(rtrim(folder, '/')) + 2)
    else path end
$$;

comment on function kernel.relative_path is 'A path from a folder that holds it. Any other path stays whole.';

grant execute on function kernel.relative_path to public;
