create or replace function kernel.describe_attachment(hash text, attachment text, out text text, out image json)
language plpgsql stable
as $$
declare
  copy kernel.model_copy;
begin
  if attachment = 'left_out' then
    text := format('[The image is left out for room. To see it, read /v/cas/%s]', hash);
    return;
  elsif attachment = 'refused' then
    text := format('[The provider refused this image, or one sent with it. It is at /v/cas/%s]', hash);
    return;
  end if;
  select * into copy from kernel.model_copy c where c.hash = describe_attachment.hash and attachment = 'copy';
  -- As requests were made before model copies, and as the next is shown until a worker has made one.
  if not found then
    select o.content_type into copy.image_type from kernel.object o
    where o.hash = describe_attachment.hash and o.size <= 3750000
      and o.content_type in ('image/png', 'image/jpeg', 'image/gif', 'image/webp');
  end if;
  text := nullif(copy.text, '');
  if copy.image_type is not null then
    image := json_build_object(
      'media_type', copy.image_type,
      'data', translate(encode(coalesce(copy.image, kj.get_object(hash)), 'base64'), e'\n', '')
    );
  end if;
end $$;

comment on function kernel.describe_attachment is 'The text and the image that an entry sends of its stored object.';
