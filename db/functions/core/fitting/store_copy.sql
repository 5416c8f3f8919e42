create or replace function kj_worker.store_copy(
  hash text, text text, image_type text, pixels integer, image bytea, has_failed boolean
)
returns void
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_service();
  insert into kernel.model_copy (hash, text, image_type, pixels, image, has_failed)
  select o.hash, store_copy.text, store_copy.image_type, store_copy.pixels, store_copy.image, store_copy.has_failed
  from kernel.object o where o.hash = store_copy.hash
  on conflict on constraint an_object_is_copied_once do nothing;
end $$;

comment on function kj_worker.store_copy is
  'Keep what models are to be sent of a stored object. The first copy stands.';
