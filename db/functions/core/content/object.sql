create or replace function kj.object(hash text)
returns kj.objects
language plpgsql stable security definer set search_path = ''
as $$
declare
  whole text := (kernel.find_object(hash)).hash;
begin
  return (select v from kj.objects v where v.hash = whole);
end $$;

comment on function kj.object is 'The stored object whose hash starts with this.';
