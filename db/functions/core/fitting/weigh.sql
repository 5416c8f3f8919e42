create or replace function kernel.weigh(
  before kernel.weight, entries kernel.entry[], out weight kernel.weight, out uncopied text[]
)
language plpgsql stable
as $$
declare
  added record;
begin
  select coalesce(sum(m.text_bytes + m.other_bytes), 0) as text_bytes, count(m.image_bytes) as images,
    coalesce(sum(m.image_bytes), 0) as image_bytes, coalesce(sum(m.image_tokens), 0) as image_tokens,
    array_agg(m.uncopied) filter (where m.uncopied is not null) as uncopied
  into added from kernel.measure_entries(entries) m;
  weight := (
    before.text_bytes + added.text_bytes, before.images + added.images, before.image_bytes + added.image_bytes,
    before.image_tokens + added.image_tokens
  );
  uncopied := added.uncopied;
end $$;

comment on function kernel.weigh is
  'How much a request holds once some entries have joined it, and their stored objects that have no model copy yet.';
