create or replace function kernel.find_object(ref text)
returns kernel.object
language plpgsql stable
as $$
declare
  matches kernel.object[] := array(
    select o from kernel.object o where length(ref) >= 8 and o.hash between lower(ref) and lower(ref) || 'g' limit 2
  );
begin
  if cardinality(matches) <> 1 then
    raise '% matches no single stored object', to_json(ref)
      using errcode = 'KJ851', hint = 'use a hash from `kj cas ls`, or at least its first eight characters';
  end if;
  return matches[1];
end $$;

comment on function kernel.find_object is 'The stored object whose hash starts with this.';
